// options: -XX:ObjectAlignmentInBytes=16 -XX:NativeMemoryTracking=detail -Xint
/** Waits in a VM whose options are kept in numbers that other releases declare narrower or wider. */
public class Aligned {
    public static void main(String[] arguments) throws InterruptedException {
        System.out.println("ready");
        Thread.sleep(Long.MAX_VALUE);
    }
}
