import java.io.File;
import java.lang.reflect.*;
import java.util.*;
import java.util.function.Supplier;

/** Reload FOLDER MAIN [CLASS...]: verifies those classes and each at the top of a folder on the class path, and then uses Zoo's or Generated's. */
public class Reload {
    public static void main(String[] args) throws Exception {
        List<String> names = new ArrayList<>(Arrays.asList(args).subList(2, args.length));
        for (String file : new File(args[0]).list())
            if (file.endsWith(".class")) names.add(file.substring(0, file.length() - ".class".length()));
        for (String name : names) {
            Class<?> loaded = Class.forName(name, false, Reload.class.getClassLoader());
            for (Method method : loaded.getDeclaredMethods()) method.toGenericString();
            loaded.getAnnotations();
        }

        if (args[1].equals("Generated")) {
            System.out.println(((Supplier<?>) Class.forName("Generated$Patched").getConstructor().newInstance()).get());
            return;
        }
        try {
            Class.forName("Zoo").getMethod("main", String[].class).invoke(null, (Object) new String[] {"ran to its end", "10"});
        } catch (InvocationTargetException e) {
            System.out.println(e.getCause());
        }
        if (new File(args[0], "Modern.class").exists()) {
            Field shapes = Class.forName("Modern").getDeclaredField("shapes");
            shapes.setAccessible(true);
            System.out.println(shapes.get(null));
        }
    }
}
