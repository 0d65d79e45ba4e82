// finding: none
// hprof: yes
// jdks: 11 17 21 25
// jars: netty-buffer netty-common netty-transport netty-resolver
// options: -Xmx128m
// options: -Dload=true

/** Truth: nothing is wrong. HealthyNetty, under load. */
public class HealthyNettyBusy {
    public static void main(String[] args) throws Exception {
        HealthyNetty.main(args);
    }
}
