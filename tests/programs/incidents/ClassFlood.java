import java.io.*;
import java.util.*;

/** Defines one small class again and again, each time in a new loader that ClassFlood.plugins keeps. */
public class ClassFlood {
    static final List<Class<?>> plugins = new ArrayList<>();

    static class Plugin {}

    static class PluginLoader extends ClassLoader {
        Class<?> define(byte[] code) { return defineClass(null, code, 0, code.length); }
    }

    static void flood() throws IOException {
        byte[] code = new byte[(int) new File("ClassFlood$Plugin.class").length()];
        try (DataInputStream in = new DataInputStream(new FileInputStream("ClassFlood$Plugin.class"))) {
            in.readFully(code);
        }
        while (true) plugins.add(new PluginLoader().define(code));
    }
}
