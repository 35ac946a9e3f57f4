# A file as an example.
BEGIN { print ".EX" }
{ print roff($0) }
END { print ".EE" }
