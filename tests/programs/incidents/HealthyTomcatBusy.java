// finding: none
// hprof: yes
// jdks: 11 17 21 25
// jars: tomcat10-embed-core tomcat10-annotations-api HikariCP slf4j-api slf4j-nop h2
// options: -Dload=true

/** Truth: nothing is wrong. HealthyTomcat, under load. */
public class HealthyTomcatBusy {
    public static void main(String[] args) throws Exception {
        HealthyTomcat.main(args);
    }
}
