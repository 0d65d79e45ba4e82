// options: -Xmn32m
import java.io.RandomAccessFile;
import java.lang.reflect.Field;
import java.nio.*;
import java.nio.channels.FileChannel;
import java.util.*;
import java.util.zip.*;
import sun.misc.Unsafe;

/** One of each kind of owner of native memory, each with a size of its own. */
public class Outside {
    static class Table {
        long rows;
    }

    static final List<ByteBuffer> buffers = new ArrayList<>(), slices = new ArrayList<>();
    static final List<Object> streams = new ArrayList<>(), ended = new ArrayList<>();
    static final Table table = new Table();
    static final Inflater reader = new Inflater();
    static MappedByteBuffer index;
    static long scratch;

    static void leak(Unsafe unsafe) {
        for (int i = 0; i < 100; i++) {
            long lost = unsafe.allocateMemory(5000);
            unsafe.setMemory(lost, 5000, (byte) 'x');
        }
        for (int i = 0; i < 7; i++) ByteBuffer.allocateDirect(30_000);
        for (int i = 0; i < 3; i++) new Deflater();
    }

    public static void main(String[] args) throws Exception {
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        Unsafe unsafe = (Unsafe) field.get(null);

        for (int i = 0; i < 10; i++) {
            buffers.add(ByteBuffer.allocateDirect(200_000));
            slices.add(buffers.get(i).slice());
        }
        for (int i = 0; i < 4; i++) {
            streams.add(new Deflater());
            Deflater done = new Deflater();
            done.end();
            ended.add(done);
        }
        try (RandomAccessFile file = new RandomAccessFile("index.bin", "rw")) {
            index = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, 300_000);
        }

        table.rows = unsafe.allocateMemory(24);
        unsafe.setMemory(table.rows, 24, (byte) 0);
        unsafe.putLong(table.rows + 8, unsafe.allocateMemory(400_000 - 24));
        scratch = unsafe.allocateMemory(70_008);
        leak(unsafe);

        System.out.println("ready");
        Thread.sleep(600_000);
    }
}
