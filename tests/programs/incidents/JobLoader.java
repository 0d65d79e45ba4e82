import java.io.IOException;
import java.nio.file.*;

/** Defines its own copy of one class, as the loader of a plug-in or a web application does. */
public class JobLoader extends ClassLoader {
    static Runnable load(Class<? extends Runnable> model) throws IOException, ReflectiveOperationException {
        byte[] bytes = Files.readAllBytes(Paths.get(model.getName() + ".class"));
        Class<?> copy = new JobLoader().defineClass(model.getName(), bytes, 0, bytes.length);
        return (Runnable) copy.getConstructor().newInstance();
    }
}
