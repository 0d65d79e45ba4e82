/*
 * attach PID COMMAND: has a HotSpot JVM run a diagnostic command, and prints its answer. That is all that jcmd and
 * jstack do, but they need a JVM of their own, which is slow to start under an emulator. The JVM must have been started
 * with -XX:+StartAttachListener. The protocol is in os/linux/attachListener_linux.cpp.
 */
#include <err.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: attach PID COMMAND");

	struct sockaddr_un address = {.sun_family = AF_UNIX};
	snprintf(address.sun_path, sizeof address.sun_path, "/tmp/.java_pid%s", argv[1]);

	int descriptor = socket(AF_UNIX, SOCK_STREAM, 0);
	if (descriptor < 0 || connect(descriptor, (struct sockaddr *)&address, sizeof address) != 0)
		err(1, "%s", address.sun_path);

	/* The protocol's version, the operation and three arguments, each ended by a null. */
	dprintf(descriptor, "1%cjcmd%c%s%c%c%c", 0, 0, argv[2], 0, 0, 0);

	char status[16];
	FILE *answer = fdopen(descriptor, "r");
	if (!answer || !fgets(status, sizeof status, answer))
		errx(1, "the JVM gave no answer");

	for (int byte; (byte = getc(answer)) != EOF;)
		putchar(byte);
	fclose(answer);
	return status[0] != '0';
}
