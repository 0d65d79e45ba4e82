// finding: division by zero.*Java_DivideByZero_average
// dump: death
/** C code divides by a count of 0. */
public class DivideByZero {
    static native int average();

    public static void main(String[] args) {
        System.loadLibrary("DivideByZero");
        average();
    }
}
