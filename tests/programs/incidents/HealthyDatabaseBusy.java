// finding: none
// hprof: yes
// jdks: 11 17 21 25
// jars: h2
// options: -Dload=true

/** Truth: nothing is wrong. HealthyDatabase, under load. */
public class HealthyDatabaseBusy {
    public static void main(String[] args) throws Exception {
        HealthyDatabase.main(args);
    }
}
