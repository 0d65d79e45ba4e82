// finding: none
// hprof: yes
// jars: netty-buffer netty-common netty-transport netty-resolver
// options: -Xmx128m
// options: -Dload=true

/** Truth: nothing is wrong. HealthyNetty, under load. */
public class HealthyNettyBusy {
    public static void main(String[] args) throws Exception {
        HealthyNetty.main(args);
    }
}
