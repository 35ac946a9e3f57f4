// A program with a little of everything that has a name: it is compiled, and never run.
#include <algorithm>
#include <cstdio>
#include <cstring>
#include <map>
#include <string>

namespace shapes
{
template <typename Number> struct Box {
	Number side;
	__attribute__((noinline)) Number operator()(Number scale) const
	{
		return side * side * scale;
	}
};
} // namespace shapes

static inline int innermost(int value)
{
	return std::printf("%d\n", value);
}

static inline int middle(int value)
{
	return innermost(value) + innermost(value + 1);
}

__attribute__((noinline)) static int hidden_function(const char *text)
{
	return middle(static_cast<int>(std::strlen(text)));
}

int main(int argc, char **argv)
{
	std::map<std::string, int> seen;

	for (int i = 0; i < argc; i++)
		seen[argv[i]] += hidden_function(argv[i]);
	std::sort(argv, argv + argc);
	return shapes::Box<int>{ argc }(static_cast<int>(seen.size()));
}
