/* Both functions take the same number of branches; one takes them far more slowly. */
enum {
	ROUNDS = 10000000
};

__attribute__((noinline)) static void quick(void)
{
	for (long round = 0; round < ROUNDS; round++)
		__asm__ volatile("");
}

__attribute__((noinline)) static void slow(void)
{
	volatile long quotient = 1;

	for (long round = 0; round < ROUNDS; round++)
		quotient = 1000000007 / (quotient | 1);
}

int main(void)
{
	quick();
	slow();
	return 0;
}
