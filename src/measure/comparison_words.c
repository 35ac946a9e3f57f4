/* From the commands as typed to what is run. */
#include <string.h>
#include <wordexp.h>

#include "measure/comparison.h"

static bool is_shell_word(const char *word)
{
	static const char *const built_in[] = {
		"!",      ".",     ":",      "case",  "cd",    "command",  "eval",
		"exec",   "exit",  "export", "if",    "for",   "readonly", "set",
		"ulimit", "umask", "unset",  "until", "while",
	};

	for (size_t i = 0; i < COUNT_OF(built_in); i++)
		if (!strcmp(word, built_in[i]))
			return true;
	return word[strcspn(word, "=/")] == '='; /* an assignment */
}

static struct tally_error *copy_words(struct arena *storage, const char *const *words, size_t count,
				      char ***argv)
{
	*argv = arena_alloc(storage, (count + 1) * sizeof(**argv));
	if (!*argv)
		return error_no_memory();
	for (size_t i = 0; i < count; i++) {
		(*argv)[i] = arena_strdup(storage, words[i]);
		if (!(*argv)[i])
			return error_no_memory();
	}
	return NULL;
}

/* Leaves `argv` NULL unless quotes, wildcards and a tilde are all that the text uses. */
static struct tally_error *split_plain(struct arena *storage, const char *text, char ***argv)
{
	struct tally_error *error = NULL;
	wordexp_t words;

	if (strpbrk(text, "$`#") || wordexp(text, &words, WRDE_NOCMD))
		return NULL;
	if (words.we_wordc && !is_shell_word(words.we_wordv[0]))
		error = copy_words(storage, (const char *const *)words.we_wordv, words.we_wordc,
				   argv);
	wordfree(&words);
	return error;
}

struct tally_error *comparison_split_commands(struct comparison *comparison)
{
	bool needs_shell = false;

	array_for_each(contender, &comparison->contenders) {
		if (!contender->text[strspn(contender->text, " \t\n")])
			return error_with_remedy(error_input("one of the commands is empty"),
						 "if it comes from a variable, is that set?");
		TRY(split_plain(&comparison->storage, contender->text, &contender->argv));
		needs_shell |= !contender->argv;
	}
	if (!needs_shell)
		return NULL;
	array_for_each(contender, &comparison->contenders)
		TRY(copy_words(&comparison->storage,
			       (const char *[]){ "/bin/sh", "-c", "--", contender->text }, 4,
			       &contender->argv));
	return NULL;
}
