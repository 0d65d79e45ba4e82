import java.nio.ByteBuffer;
import java.nio.file.*;
import java.util.*;

/** Prints, for the id of each class in an HPROF file, how many of its instances the roots reach. */
public class ReachHprof {
    static final int OBJECT = 2;
    static final int[] SIZES = {0, 0, 8, 0, 1, 2, 4, 8, 1, 2, 4, 8};
    static final Map<Long, List<Long>> edges = new HashMap<>();
    static final Map<Long, Long> classOf = new HashMap<>(), superOf = new HashMap<>();
    static final Map<Long, byte[]> fieldTypes = new HashMap<>();
    static final Deque<Long> pending = new ArrayDeque<>();
    static ByteBuffer in;

    static void skip(int bytes) { in.position(in.position() + bytes); }
    static void link(long from, long to) { edges.computeIfAbsent(from, key -> new ArrayList<>()).add(to); }
    static void value(long holder, int type) { if (type == OBJECT) link(holder, in.getLong()); else skip(SIZES[type]); }

    static void readClass(long id) {
        long above = in.getLong(), loader = in.getLong();
        superOf.put(id, above);
        link(id, above);
        link(id, loader);
        link(loader, id);
        skip(4 * 8 + 4 + 2);
        for (int left = in.getChar(); left > 0; left--) { skip(8); value(id, in.get()); }
        byte[] types = new byte[in.getChar()];
        for (int i = 0; i < types.length; i++) { skip(8); types[i] = in.get(); }
        fieldTypes.put(id, types);
    }

    static void readEntry() {
        int tag = in.get();
        long id = in.getLong();
        if (tag < 0x20) {
            pending.add(id);
            skip(tag == 1 || tag == 2 || tag == 3 || tag == 8 ? 8 : 0);
            return;
        }
        skip(4);
        if (tag == 0x20) {
            readClass(id);
        } else if (tag == 0x21) {
            classOf.put(id, in.getLong());
            skip(4);
            for (long type = classOf.get(id); type != 0; type = superOf.get(type))
                for (byte field : fieldTypes.get(type)) value(id, field);
        } else {
            int length = in.getInt(), type = tag == 0x22 ? OBJECT : in.get();
            if (type == OBJECT) classOf.put(id, in.getLong());
            while (length-- > 0) value(id, type);
        }
        if (classOf.containsKey(id)) link(id, classOf.get(id));
    }

    public static void main(String[] args) throws Exception {
        in = ByteBuffer.wrap(Files.readAllBytes(Paths.get(args[0])));
        for (skip(31); in.hasRemaining();) {
            int tag = in.get(), length = (int) in.getLong(), end = in.position() + length;
            while (tag == 0x1c && in.position() < end) readEntry();
            in.position(end);
        }
        Set<Long> reached = new HashSet<>(Collections.singleton(0L));
        Map<Long, Integer> counts = new HashMap<>();
        for (Long id; (id = pending.poll()) != null;) {
            if (!reached.add(id)) continue;
            pending.addAll(edges.getOrDefault(id, Collections.emptyList()));
            if (classOf.containsKey(id)) counts.merge(classOf.get(id), 1, Integer::sum);
        }
        counts.forEach((id, count) -> System.out.printf("0x%x\t%d%n", id, count));
    }
}
