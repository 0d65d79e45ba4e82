import java.io.*;
import java.lang.annotation.*;
import java.lang.instrument.*;
import java.lang.reflect.*;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.function.*;

/** Has classes that exist in no file: a proxy, a lambda, and one that its agent has redefined. Java 8 source. */
public class Generated {
    @Retention(RetentionPolicy.RUNTIME)
    @interface Limits { long most() default 1L << 40; double share(); Class<?> type(); ElementType[] places(); Retention inner(); }

    public interface Greeter { String greet(String name) throws IOException; }
    public static class Patched implements Supplier<String> { public String get() { return "from the file"; } }

    /** The VM gives Unfinished a method that throws, for the one that it no longer inherits. */
    interface Finished { default int finish() { return 1; } }
    interface Reopened extends Finished { int finish(); }
    abstract static class Unfinished implements Reopened { static int made; }

    @Limits(share = 0.25, type = int[].class, places = {ElementType.FIELD, ElementType.TYPE}, inner = @Retention(RetentionPolicy.CLASS))
    static class Annotated { static final float THIRD = 1f / 3; static final char NUL = 0; static final String ODD = "a\0\ud800"; }

    static Instrumentation instrumentation;
    static final List<Object> kept = new ArrayList<>();

    public static void premain(String options, Instrumentation given) { instrumentation = given; }

    static void redefine() throws Exception {
        byte[] bytes = java.nio.file.Files.readAllBytes(new File("Generated$Patched.class").toPath());
        String changed = new String(bytes, StandardCharsets.ISO_8859_1).replace("from the file", "from an agent");
        instrumentation.redefineClasses(new ClassDefinition(Patched.class, changed.getBytes(StandardCharsets.ISO_8859_1)));
    }

    public static void main(String[] args) throws Exception {
        kept.add(new Patched().get());
        redefine();
        kept.add(new Patched().get());

        Greeter proxy = (Greeter) Proxy.newProxyInstance(Greeter.class.getClassLoader(), new Class<?>[] {Greeter.class}, (p, m, a) -> "hello");
        long captured = args.length;
        LongSupplier lambda = () -> captured + 1;
        Collections.addAll(kept, proxy, lambda, proxy.greet("you"), lambda.getAsLong(), Annotated.class.getAnnotations(), ++Unfinished.made);
        System.out.println("ready");
        Thread.sleep(Long.MAX_VALUE);
    }
}
