/* busy_threads N: N threads run the same branchy code, and share no data. */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

static __attribute__((noinline)) uint64_t collatz_steps(uint64_t number)
{
	uint64_t steps = 0;

	for (; number > 1; steps++)
		number = number % 2 ? 3 * number + 1 : number / 2;
	return steps;
}

static void *work(void *unused)
{
	volatile uint64_t steps = 0;

	for (uint64_t number = 1; number < 2000000; number++)
		steps += collatz_steps(number);
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t threads[64];
	int count = argc > 1 ? atoi(argv[1]) : 1;

	if (count < 1 || count > 64)
		return 2;
	for (int i = 0; i < count; i++)
		if (pthread_create(&threads[i], NULL, work, NULL))
			return 1;
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
