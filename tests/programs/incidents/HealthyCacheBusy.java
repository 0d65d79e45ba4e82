// finding: none
// hprof: yes
// jars: guava
// options: -Dload=true

/** Truth: nothing is wrong. HealthyCache, under load. */
public class HealthyCacheBusy {
    public static void main(String[] args) throws Exception {
        HealthyCache.main(args);
    }
}
