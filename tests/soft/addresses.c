/* Prints the address of everything that a program leaves to the kernel to place. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/shm.h>

static void *map(void *hint, size_t size)
{
	return mmap(hint, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

int main(void)
{
	int segment = shmget(IPC_PRIVATE, 1 << 16, 0600);
	void *shared = shmat(segment, NULL, 0);
	void *heap = malloc(8), *small = map(NULL, 1 << 12), *large = map(NULL, 1 << 20);

	shmctl(segment, IPC_RMID, NULL);
	printf("stack %p\nheap %p\nprogram %p\n", (void *)&segment, heap, (void *)main);
	printf("loader %#lx\nlibc %p\nshared %p\n", getauxval(AT_BASE), (void *)stdout, shared);
	printf("small %p\nlarge %p\nhuge %p\n", small, large, map(NULL, 4 << 20));
	printf("hinted %p\n", map(large, 1 << 12));
	printf("moved %p\n", mremap(large, 1 << 20, 3 << 20, MREMAP_MAYMOVE));
	free(heap);
	return 0;
}
