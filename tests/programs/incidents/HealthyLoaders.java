// finding: none
// hprof: yes
// options: -Dsun.reflect.inflationThreshold=0
import java.lang.reflect.*;
import java.util.*;

/** Truth: nothing is wrong. Each of 50 tenants has a loader on purpose, 200 more are garbage, and reflection has its own. */
public class HealthyLoaders {
    public static class Rules implements Runnable {
        public void run() {}
    }

    static class Tenant {
        final Runnable rules = JobLoader.load(Rules.class);
        final ClassLoader loader = rules.getClass().getClassLoader();

        Tenant() throws Exception {}
    }

    static final List<Tenant> tenants = new ArrayList<>();

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 50; i++) tenants.add(new Tenant());
        for (int i = 0; i < 200; i++) JobLoader.load(Rules.class).run();
        System.out.println("ready");
        Thread.sleep(600_000);
    }
}
