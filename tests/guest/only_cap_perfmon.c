/* only_cap_perfmon COMMAND...: run by root, it runs the command with no other capability. */
#include <err.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	if (argc < 2)
		errx(2, "there is no command");
	for (long capability = 0; prctl(PR_CAPBSET_READ, capability) >= 0; capability++)
		if (capability != CAP_PERFMON && prctl(PR_CAPBSET_DROP, capability))
			err(2, "cannot drop capability %ld", capability);
	execvp(argv[1], argv + 1);
	err(127, "%s", argv[1]);
}
