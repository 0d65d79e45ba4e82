// finding: none
// options: -Xmx32m
import java.util.zip.Deflater;

/** The control of UnendedDeflaters: the list still has them, but their memory was freed. */
public class EndedDeflaters {
    public static void main(String[] args) throws Exception {
        UnendedDeflaters.compress();
        UnendedDeflaters.open.forEach(Deflater::end);
        System.out.println("ready");
        Thread.sleep(600_000);
    }
}
