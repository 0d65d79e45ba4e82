import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.nio.file.*;
import java.util.*;

/** Equal exceptions, of which only the last is asked for its trace. That is written to trace.txt. */
class Failures {
    static final Throwable[] made = new Throwable[3];
    static final Throwable circular = new Error("one");

    public static void descend(int depth) {
        if (depth > 0) descend(depth - 1);
        Runnable parse = () -> Integer.parseInt("seven");
        parse.run();
    }

    static Throwable fail() throws Exception {
        try {
            Failures.class.getMethod("descend", int.class).invoke(null, 70);
            return null;
        } catch (InvocationTargetException cause) {
            Throwable failure = new IllegalStateException("payment failed", cause);
            failure.addSuppressed(new IOException());
            return failure;
        }
    }

    static void describe(Throwable throwable, int cause, List<String> rows) {
        StackTraceElement[] frames = throwable.getStackTrace();
        for (int depth = 0; depth < frames.length; depth++) {
            int line = frames[depth].getLineNumber();
            rows.add(String.join("\t", "" + cause, throwable.getClass().getName(), Objects.toString(throwable.getMessage(), ""),
                    "" + depth, frames[depth].getClassName(), frames[depth].getMethodName(), line > 0 ? "" + line : ""));
        }
        for (Throwable suppressed : throwable.getSuppressed()) describe(suppressed, 0, rows);
        if (throwable.getCause() != null) describe(throwable.getCause(), cause + 1, rows);
    }

    static void make() throws Exception {
        for (int i = 0; i < made.length; i++) made[i] = fail();
        circular.initCause(new Error("two", circular));

        List<String> rows = new ArrayList<>();
        describe(made[2], 0, rows);
        Files.write(Paths.get("trace.txt"), rows);
    }
}
