// Exceptions cross frames with destructors, a library's frames, and threads.
#include <cstdio>
#include <future>
#include <stdexcept>
#include <string>
#include <vector>

static thread_local int destroyed;

struct Guard {
	~Guard()
	{
		destroyed++;
	}
};

static int descend(int depth)
{
	Guard guard;

	return depth ? descend(depth - 1) + 1 : std::stoi("no number");
}

static int catch_many()
{
	for (int depth = 0; depth < 200; depth++) {
		try {
			descend(depth % 20);
		} catch (const std::invalid_argument &) {
			destroyed += 1000;
		}
	}
	return destroyed;
}

int main()
{
	auto other = std::async(std::launch::async, catch_many);
	auto failing = std::async(std::launch::async, [] { return std::vector<int>().at(1); });

	std::printf("%d %d\n", catch_many(), other.get());
	try {
		failing.get();
	} catch (const std::out_of_range &) {
		std::puts("rethrown");
	}
}
