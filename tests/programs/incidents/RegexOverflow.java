// finding: ^A stack overflowed: a regular expression recurses
// exhausted: stack
import java.util.Arrays;

/** Truth: the group in the pattern takes several frames for each character. The error's trace ends long before validate(). */
public class RegexOverflow {
    static boolean validate(String text) { return text.matches("(a|b)*"); }

    public static void main(String[] args) throws Exception {
        char[] text = new char[100_000];
        Arrays.fill(text, 'a');
        try {
            validate(new String(text));
        } catch (StackOverflowError e) {
            e.printStackTrace();
        }
        System.out.println("ready");
        Thread.sleep(600_000);
    }
}
