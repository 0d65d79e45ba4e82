// finding: stack overflowed.*RecursionInTask\.depthOf calls itself
// hprof-finding: stack overflowed.*RecursionInTask
// exhausted: stack
// hprof: yes
import java.util.*;
import java.util.concurrent.*;

/** Truth: depthOf() follows a cycle of parents. Nobody has asked the task's future, which keeps the error. */
public class RecursionInTask {
    static final Map<String, String> parents = new HashMap<>();
    static Future<Integer> answer;

    static int depthOf(String name) {
        String parent = parents.get(name);
        return parent == null ? 0 : depthOf(parent) + 1;
    }

    public static void main(String[] args) throws Exception {
        parents.put("a", "b");
        parents.put("b", "a");
        answer = Executors.newSingleThreadExecutor().submit(() -> depthOf("a"));
        while (!answer.isDone()) Thread.sleep(10);
        System.out.println("ready");
        Thread.sleep(600_000);
    }
}
