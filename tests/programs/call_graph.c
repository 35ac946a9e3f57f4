/* call_graph [ROUNDS]: known callers of a known hot loop. heavy() gives it 3/4 of its work. */
#include <stdlib.h>

/* NOLINTNEXTLINE(clang-diagnostic-unknown-attributes): gcc's */
#define FRAMED __attribute__((noipa, optimize("O0", "no-omit-frame-pointer")))

static volatile unsigned long sum;

FRAMED static void spin(unsigned long count)
{
	for (unsigned long i = 0; i < count; i++)
		sum += i;
}

FRAMED static void heavy(void)
{
	spin(900000);
}

FRAMED static void light(void)
{
	spin(300000);
}

FRAMED static void descend(int depth)
{
	if (depth)
		descend(depth - 1);
	else
		light();
}

FRAMED int main(int argc, char **argv)
{
	for (long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 200; rounds > 0; rounds--) {
		heavy();
		descend(3);
	}
	return 0;
}
