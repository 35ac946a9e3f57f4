# Text as roff: no character is taken for a request, and a hyphen can be pasted into a shell.
function roff(text,    out, i, c) {
	for (i = 1; i <= length(text); i++) {
		c = substr(text, i, 1)
		out = out (c == "\\" ? "\\e" : c == "-" ? "\\-" : c == "'" ? "\\(aq" : c == "`" ? "\\(ga" : c)
	}
	return (out ~ /^\./ ? "\\&" : "") out
}

# A sentence made into the tail of a NAME line.
function phrase(text) {
	sub(/\.$/, "", text)
	return roff(text ~ /^[A-Z][a-z ]/ ? tolower(substr(text, 1, 1)) substr(text, 2) : text)
}
