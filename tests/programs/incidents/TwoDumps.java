import java.io.File;

/** For the incidents that are dumped twice. */
class TwoDumps {
    /** Returns once the earlier dump has been taken. */
    static void baseline() throws InterruptedException {
        System.out.println("baseline");
        while (!new File("baseline-taken").exists()) Thread.sleep(20);
    }

    static void ready() throws InterruptedException {
        System.out.println("ready");
        Thread.sleep(Long.MAX_VALUE);
    }
}
