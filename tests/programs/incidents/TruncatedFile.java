// finding: offset 0x80010 of .*/records\.dat.*shrank
// finding: Java_TruncatedFile_readRecord
// dump: death
/** A file of 1M is mapped, cut to 4K, and then read past its new end. */
public class TruncatedFile {
    static native int readRecord();

    public static void main(String[] args) {
        System.loadLibrary("TruncatedFile");
        readRecord();
    }
}
