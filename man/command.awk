# A command's --help as its page. Variables: command, summary.

function start_option(text,    words, count, i, line) {
	count = split(text, words, " ")
	for (i = 1; i <= count; i++)
		line = line (i > 1 ? " " : "") (words[i] ~ /^-/ ? "\\fB" : "\\fI") roff(words[i]) "\\fR"
	print ".TP\n" line
}

BEGIN {
	name = "tally " command
	gsub(/ /, "\\-", name)
	print ".SH NAME\n" name " \\- " phrase(summary)
}

sub("^Usage: tally " command " ?", "") {
	print ".SH SYNOPSIS\n.B tally " command "\n" roff($0) "\n.SH DESCRIPTION"
	next
}

/^$/ { after_blank = 1; next }

/^Examples:$/ { print ".SH EXAMPLES\n.EX"; part = "examples"; next }
part == "examples" { print roff(substr($0, 3)); next }

after_blank && /^[A-Z][^.]*:$/ {
	if (part != "options")
		print ".SH OPTIONS"
	if ($0 != "Options:")
		print ".SS " roff(substr($0, 1, length($0) - 1))
	part = "options"
	next
}

# An option and its help share a line, two spaces or more apart, unless the option is too long.
part == "options" {
	is_option = /^(  |      )-/
	sub(/^ +/, "")
	gap = is_option ? index($0 "  ", "  ") : 1
	if (is_option)
		start_option(substr($0, 1, gap - 1))
	help = substr($0, gap)
	sub(/^ +/, "", help)
	if (help != "")
		print roff(help)
	next
}

{
	if (after_blank && described)
		print ".PP"
	after_blank = 0
	described = 1
	print roff($0)
}

END {
	print ".EE\n.SH SEE ALSO\n.BR tally (1)\nhas the exit statuses, the environment, and where the guides are."
}
