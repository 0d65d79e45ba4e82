// Gives most of its heap back, starts ten threads that sleep, and waits. Nothing in it asks for a report on memory.
public class Unasked {
    static void sleep() {
        try {
            Thread.sleep(600_000);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    public static void main(String[] arguments) {
        System.gc();
        for (int i = 0; i < 10; i++)
            new Thread(Unasked::sleep).start();
        System.out.println("ready");
        sleep();
    }
}
