// options: -Xms128m -Xmx128m -Xmn96m
/**
 * Fills eden without a collection, so that it holds many closed allocation buffers. Truth: 3,000 dead int[154], which is
 * a length that a filler may well have, and no other int[] of the program's.
 */
public class Litter {
    static volatile Object last;

    public static void main(String[] arguments) throws Exception {
        for (int i = 0; i < 48_000; i++) {
            last = new byte[900 + i % 200];
            if (i % 16 == 0) last = new int[154];
        }
        last = null;
        System.out.println("ready");
        Thread.sleep(600_000);
    }
}
