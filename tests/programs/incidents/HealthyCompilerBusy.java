// finding: none
// hprof: yes
// options: -Xmx96m
// options: -Dload=true

/** Truth: nothing is wrong. HealthyCompiler, under load. */
public class HealthyCompilerBusy {
    public static void main(String[] args) throws Exception {
        HealthyCompiler.main(args);
    }
}
