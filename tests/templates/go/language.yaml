# Each text is what Go 1.26 printed for the template and this data. A case with no text fails in Go.
data:
  "s": "hello"
  "u": "hé <世界> 'x' \"y\"\n😀"
  "e": ""
  "n": 3
  "z": 0
  "f": 2.5
  "t": true
  "null": null
  "l": ["b", "a", "c"]
  "mixed": [1, "two", null, 0.5, {"s": "in"}, [], false]
  "none": []
  "m": {"s": "inner", "n": 7, "null": null, "m": {"s": "deep", "l": [1, 2]}, "my-key": "v"}
  "empty": {}
  "status": {"conditions": [{"type": "Ready", "status": "True", "reason": "Available"}]}
cases:
  # Text and trimming
  text is kept as it is:
    template: "a {% b %} {# c #} }} \n"
    text: "a {% b %} {# c #} }} \n"
  trim markers take all white space:
    template: "a \t\n{{- 1 -}} \n b"
    text: 'a1b'
  a minus with no space is a sign:
    template: 'a {{-3}} {{3 -}} b'
    text: 'a -3 3b'
  trimming leaves other spaces:
    template: 'a {{- 1 -}} b'
    text: 'a1b'
  comments print nothing:
    template: "a {{/* }} */}} b {{- /* c\nd */ -}} e"
    text: 'a  be'
  a comment must touch its delimiter:
    template: '{{/* a */ }}'
  an action may span lines:
    template: "{{ print\n  1\n  2\n}}"
    text: '1 2'
  # Literals
  integers:
    template: '{{ 0x1F }} {{ 0o17 }} {{ 017 }} {{ 0b11 }} {{ 1_000 }} {{ +7 }} {{ -0 }} {{ 9223372036854775807 }}'
    text: '31 15 15 3 1000 7 0 9223372036854775807'
  floats:
    template: '{{ 1.0 }} {{ .5 }} {{ 1e3 }} {{ 1e6 }} {{ 123456789.5 }} {{ 1e-5 }} {{ 0x1.8p1 }} {{ -0.0 }} {{ -0x1e }}'
    text: '1 0.5 1000 1e+06 1.234567895e+08 1e-05 3 -0 -30'
  complex numbers:
    template: '{{ 2i }} {{ 1-2.5i }} {{ 1e+2+1e-2i }}'
    text: '(0+2i) (1-2.5i) (100+0.01i)'
  characters:
    template: '{{ ''a'' }} {{ ''\n'' }} {{ ''\'''' }} {{ ''\xff'' }} {{ ''世'' }}'
    text: '97 10 39 255 19990'
  string escapes:
    template: '{{ "\t\x41\101\u00e9\U0001F600\\\"\xc3\xa9}}" }}'
    text: "\tAAé😀\\\"é}}"
  raw strings:
    template: "{{ `a\\n\"\r\nb` }}"
    text: "a\\n\"\nb"
  constants have Go's types:
    template: '{{ printf "%T %T %T %T %T" 1 1.0 ''a'' 1i .n }}'
    text: 'int float64 int complex128 int64'
  an unsigned constant overflows:
    template: '{{ 9223372036854775808 }}'
  an unsigned constant may go unused:
    template: '{{ if false }}{{ 9223372036854775808 }}{{ end }}ok'
    text: 'ok'
  08 is no number:
    template: '{{ 08 }}'
  an unknown escape is refused:
    template: '{{ "\q" }}'
  nil is not a command:
    template: '{{ nil }}'
  # Printing
  values print as in Go:
    template: '{{ .m }} {{ .mixed }} {{ .f }} {{ .t }} {{ .none }} {{ .empty }}'
    text: 'map[m:map[l:[1 2] s:deep] my-key:v n:7 null:<nil> s:inner] [1 two <nil> 0.5 map[s:in] [] false] 2.5 true [] map[]'
  nil prints as no value:
    template: '{{ .missing }} {{ .null }} {{ print .missing }} {{ html .missing }}'
    text: '<no value> <no value> <nil> &lt;no value&gt;'
  print spaces what is not a string:
    template: '{{ print 1 2 "a" 3 "b" "c" nil 4 }}|{{ println "a" 1 }}|{{ println }}'
    text: "1 2a3bc<nil> 4|a 1\n|\n"
  integer verbs:
    template: '{{ printf "%5d|%-5d|%05d|%+d|% d|%.3d|%x|%#X|%#o|%O|%#b|%c|%q|%#U" 1 2 -3 4 5 6 -255 255 8 8 5 233 10 233 }}'
    text: '    1|2    |-0003|+4| 5|006|-ff|0XFF|010|0o10|0b101|é|''\n''|U+00E9 ''é'''
  float verbs:
    template: '{{ printf "%f|%.0f|%8.2f|%+08.1f|%e|%G|%.3g|%#g|%x|%.1X|%b" .f .f .f .f .f 1e-9 1234.5 1.0 .f 1.99 .f }}'
    text: '2.500000|2|    2.50|+00002.5|2.500000e+00|1E-09|1.23e+03|1.00000|0x1.4p+01|0X1.0P+01|5629499534213120p-51'
  string verbs:
    template: '{{ printf "%5s|%-5s|%05s|%.2s|%q|%+q|%#q|%x|% #X" "é" "a" "a" "世界中" "é\n\x00\xff" "é" "a" "ab" "ab" }}'
    text: '    é|a    |0000a|世界|"é\n\x00\xff"|"\u00e9"|`a`|6162|0X61 0X62'
  verbs reach into lists and maps:
    template: '{{ printf "%q %03d %s %#v %#v" .l .m.m.l .mixed .mixed .m.m }}'
    text: '["b" "a" "c"] [001 002] [%!s(int64=1) two <nil> %!s(float64=0.5) map[s:in] [] %!s(bool=false)] []interface {}{1, "two", interface {}(nil), 0.5, map[string]interface {}{"s":"in"}, []interface {}{}, false} map[string]interface {}{"l":[]interface {}{1, 2}, "s":"deep"}'
  wrong verbs are printed:
    template: '{{ printf "%d %s %t %z %s %w" "a" 1 1.5 true nil 1 }}'
    text: '%!d(string=a) %!s(int=1) %!t(float64=1.5) %!z(bool=true) %!s(<nil>) %!w(int=1)'
  missing and extra arguments are printed:
    template: '{{ printf "%s %s" "a" }} {{ printf "%s" "a" 1 nil }} {{ printf "100%% %" }}'
    text: 'a %!s(MISSING) a%!(EXTRA int=1, <nil>) 100% %!(NOVERB)'
  indexes and stars:
    template: '{{ printf "%[2]s %[1]s %s %[9]s" "a" "b" }} {{ printf "%*d|%-*d|%.*f|%*d" 3 1 3 1 1 .f "x" 1 }}'
    text: 'b a b %!s(BADINDEX)   1|1  |2.5|%!(BADWIDTH)1'
  a huge width is no width:
    template: '{{ printf "%99999999999d" 1 }} {{ printf "%*d" 1000001 1 }}'
    text: '%!(NOVERB)%!(EXTRA int=1) %!(BADWIDTH)1'
  escapers:
    template: '{{ html .u }} {{ js .u "=&\u00a0" }} {{ urlquery .u "~+/" }}'
    text: "hé &lt;世界&gt; &#39;x&#39; &#34;y&#34;\n😀 hé \\u003C世界\\u003E \\'x\\' \\\"y\\\"\\u000A😀\\u003D\\u0026\\u00A0 h%C3%A9+%3C%E4%B8%96%E7%95%8C%3E+%27x%27+%22y%22%0A%F0%9F%98%80~%2B%2F"
  # Fields
  a chain through a missing key is nil:
    template: '{{ .missing.a.b }} {{ .m.m.missing.a }}'
    text: '<no value> <no value>'
  a chain through null fails:
    template: '{{ .null.a }}'
  null is missing after a pipeline:
    template: '{{ (.null).a }} {{ $x := .null }}{{ $x.a }}'
    text: '<no value> <no value>'
  a null item of a range has no fields:
    template: '{{ range $v := list nil }}{{ $v.a }}{{ end }}'
  a null dot in a range has no fields:
    template: '{{ range list nil }}{{ .a }}{{ end }}'
  an item that was assigned may be missing:
    template: '{{ range $v := list .m }}{{ range 4 }}{{ $v = $v.m }}{{ end }}{{ $v }}{{ end }}'
    text: '<no value>'
  a name holds no superscript:
    template: '{{ .m² }}'
  a string has no fields:
    template: '{{ .s.upper }}'
  a list has no Python methods:
    template: '{{ .l.pop }}'
  a map's keys hide no Python methods:
    template: '{{ .m.items }} {{ .m.__class__ }} {{ .m.peek }} {{ .m.wire }}'
    text: '<no value> <no value> <no value> <no value>'
  a key takes no arguments:
    template: '{{ .s 1 }}'
  arguments of a missing owner are not evaluated:
    template: '{{ .missing.f (len 1) }}'
    text: '<no value>'
  what is piped to a missing owner is evaluated:
    template: '{{ len 1 | .missing.f }}'
  a key with a dash needs index:
    template: '{{ .m.my-key }}'
  structs have fields:
    template: '{{ (getResourceCondition "Ready" .).Reason }}'
    text: 'Available'
  structs have only their fields:
    template: '{{ (getResourceCondition "Ready" .).go_type }}'
  methods take arguments:
    template: '{{ $v := semver "1.2.3" }}{{ $v }} {{ $v.Minor }} {{ $v.LessThan (semver "2.0.0") }} {{ $v | $v.Equal }}'
    text: '1.2.3 2 true true'
  methods check their arguments:
    template: '{{ (semver "1.2.3").LessThan "2" }}'
  methods count their arguments:
    template: '{{ (semver "1.2.3").LessThan }}'
  # Variables
  assignment outlives a block:
    template: '{{ $x := 1 }}{{ if true }}{{ $x = 2 }}{{ end }}{{ $x }}{{ range .l }}{{ $x = . }}{{ end }}{{ $x }}'
    text: '2c'
  declaration hides until the end:
    template: '{{ $x := 1 }}{{ if true }}{{ $x }}{{ $x := 2 }}{{ $x }}{{ end }}{{ $x }}'
    text: '121'
  each pass starts afresh:
    template: '{{ $x := 0 }}{{ range .l }}{{ $x }}{{ $x := . }}{{ $x }}{{ end }}'
    text: '0b0a0c'
  a condition's variable reaches every branch:
    template: '{{ if $x := 0 }}a{{ else if $y := "" }}b{{ else }}{{ $x }}{{ $y }}{{ end }}'
    text: '0'
  an if's variable is not in its else:
    template: '{{ if false }}{{ $x := 1 }}{{ else }}{{ $x }}{{ end }}'
  variables are set in parentheses:
    template: '{{ if and ($x := .m) ($x = $x.s) }}{{ $x }}{{ end }}'
    text: 'inner'
  a skipped declaration hides nothing:
    template: '{{ $x := "o" }}{{ range list 0 1 }}{{ $_ := or . ($x := "i") }}{{ $x }}{{ end }}'
    text: 'io'
  assignment needs a declaration:
    template: '{{ $x = 1 }}'
  an unknown variable is refused even if not reached:
    template: '{{ if false }}{{ $x }}{{ end }}'
  the dollar can be assigned, and the dot stays:
    template: '{{ $ = 1 }}{{ $ }}{{ .n }}'
    text: '13'
  # Control
  what is false:
    template: '{{ range list 0 0.0 "" nil false .none .empty 1 "0" .l }}{{ if . }}t{{ else }}f{{ end }}{{ end }}'
    text: 'fffffffttt'
  with moves the dot:
    template: '{{ with .m }}{{ .s }}{{ $.s }}{{ end }}{{ with .e }}a{{ else }}{{ .n }}{{ end }}'
    text: 'innerhello3'
  else with:
    template: '{{ with .e }}a{{ else with .z }}b{{ else with $v := .m }}{{ .s }}{{ $v.n }}{{ else }}c{{ end }}'
    text: 'inner7'
  else if does not follow with:
    template: '{{ with 1 }}{{ else if 2 }}{{ end }}'
  maps go in key order:
    template: '{{ range $k, $v := dict "b" 1 "a" 2 "B" 3 }}{{ $k }}{{ $v }}{{ end }}{{ range .m.m }}{{ . }}{{ end }}'
    text: 'B3a2b1[1 2]deep'
  indexes are ints:
    template: '{{ range $i, $v := .l }}{{ printf "%T%v%v " $i $i $v }}{{ end }}'
    text: 'int0b int1a int2c '
  ranges count:
    template: '{{ range 3 }}{{ . }}{{ end }}{{ range $i := .n }}{{ printf " %T" $i }}{{ end }}{{ range -1 }}a{{ else }}b{{ end }}'
    text: '012 int64 int64 int64b'
  a count has no index:
    template: '{{ range $i, $v := 3 }}{{ end }}'
  a string is no range:
    template: '{{ range .s }}{{ end }}'
  else runs for nothing:
    template: '{{ range .none }}a{{ else }}b{{ end }}{{ range $v := .missing }}a{{ else }}{{ $v }}{{ end }}'
    text: 'b<no value>'
  break and continue:
    template: '{{ range 9 }}{{ if eq . 1 }}{{ continue }}{{ else if eq . 3 }}{{ break }}{{ end }}{{ . }}{{ end }}'
    text: '02'
  else does not run after break or continue:
    template: '{{ range 2 }}{{ break }}{{ else }}a{{ end }}{{ range 2 }}{{ continue }}{{ else }}b{{ end }}c'
    text: 'c'
  break in an else leaves only the else:
    template: '{{ range $i := 3 }}{{ range 0 }}{{ else }}{{ if $i }}{{ break }}{{ end }}{{ continue }}{{ end }}{{ $i }}{{ end }}'
    text: '12'
  break needs a range:
    template: '{{ range 0 }}{{ else }}{{ break }}{{ end }}'
  a range can assign:
    template: '{{ $i := 0 }}{{ $v := 0 }}{{ range $i, $v = .l }}{{ end }}{{ $i }}{{ $v }}'
    text: '2c'
  a map may change in its own range:
    template: '{{ range $k, $v := .m.m }}{{ $_ := unset $.m.m "s" }}{{ $_ := set $.m.m "z" 1 }}{{ $k }}{{ end }}'
    text: 'ls'
  # Templates
  templates are defined anywhere:
    template: '{{ template "a" .s }}{{ template "a" }}{{ define "a" }}[{{ . }} {{ $ }}]{{ end }}'
    text: '[hello hello][<no value> <no value>]'
  templates recurse:
    template: '{{ define "a" }}{{ . }}{{ if . }}{{ template "a" (sub . 1) }}{{ end }}{{ end }}{{ template "a" 3 }}'
    text: '3210'
  templates see no outer variable:
    template: '{{ $x := 1 }}{{ define "a" }}{{ $x }}{{ end }}'
  a call leaves the caller's variables:
    template: '{{ define "a" }}{{ $x := 2 }}{{ end }}{{ $x := 1 }}{{ template "a" }}{{ $x }}'
    text: '1'
  block defines and calls:
    template: '{{ block "a" 1 }}[{{ . }}]{{ end }}{{ template "a" 2 }}'
    text: '[1][2]'
  a blank definition gives way:
    template: '{{ define "a" }}x{{ end }}{{ block "a" 1 }} {{/* */}}{{ end }}'
    text: 'x'
  two definitions are refused:
    template: '{{ define "a" }}x{{ end }}{{ define "a" }}y{{ end }}'
  define is only at the top:
    template: '{{ if 1 }}{{ define "a" }}{{ end }}{{ end }}'
  an unknown template fails if reached:
    template: '{{ template "a" }}'
  an unknown template may go unused:
    template: '{{ if 0 }}{{ template "a" }}{{ include "a" . }}{{ end }}ok'
    text: 'ok'
  the whole template has a name:
    template: '{{ with .m }}{{ .s }} {{ template "manifests" . }}{{ end }}'
    text: 'inner deep '
  include gives a string:
    template: '{{ define "a" }}<{{ . }}>{{ end }}{{ include "a" .s | upper }} {{ 1 | include "a" | len }}'
    text: '<HELLO> 3'
  include takes a computed name:
    template: '{{ define "a" }}{{ include . 1 }}{{ end }}{{ define "b" }}B{{ end }}{{ include (print "a") "b" }}'
    text: 'B'
  include fails for an unknown computed name:
    template: '{{ include .s . }}'
  # Functions
  and and or give an operand:
    template: '{{ and 1 "" 2 }}|{{ and 1 2 }}|{{ or 0 .missing }}|{{ or 0 "a" 2 }}|{{ 3 | and 1 }}|{{ not .e }}'
    text: '|2|<no value>|a|3|true'
  and and or stop early:
    template: '{{ or 1 (len 1) }}{{ and 0 .null.a }}'
    text: '10'
  what is piped to or is evaluated:
    template: '{{ len 1 | or 1 }}'
  what is piped comes first:
    template: '{{ set .empty "a" 1 | len | print (len .empty) " " }} {{ len .m | print (unset .m "s" | len) " " }}'
    text: '1 1 4 5'
  len counts bytes:
    template: '{{ len "é" }} {{ len .l }} {{ len .m }}'
    text: '2 3 5'
  len of nil fails:
    template: '{{ len .missing }}'
  index:
    template: '{{ index .m "my-key" }} {{ index . "m" "m" "l" 1 }} {{ index .m "x" }} {{ index "é" 0 | printf "%T %[1]v" }} {{ index 1 }}'
    text: 'v 2 <no value> uint8 195 1'
  index of a string map gives its zero:
    template: '[{{ index (split "," "a") "x" }}]'
    text: '[]'
  index through a missing key fails:
    template: '{{ index .m "x" "y" }}'
  index does not count from the end:
    template: '{{ index .l -1 }}'
  index takes no boolean:
    template: '{{ index .l true }}'
  comparisons:
    template: '{{ eq .n 3 }} {{ eq .s "a" "hello" }} {{ ne .t false }} {{ lt "B" "a" }} {{ le .f 2.5 }} {{ gt .n 3 }} {{ ge .n 3 }}'
    text: 'true true true true true false true'
  nil equals only nil:
    template: '{{ eq .missing nil }} {{ eq .null "a" }} {{ eq .empty nil }} {{ eq (getComposedResource . "x") nil }}'
    text: 'true false false true'
  an integer is not compared with a float:
    template: '{{ eq .n 3.0 }}'
  a boolean is not compared with an integer:
    template: '{{ eq true 1 }}'
  maps are not compared:
    template: '{{ eq .m .m }}'
  nil has no order:
    template: '{{ lt .missing 1 }}'
  call finds no function:
    template: '{{ call .s }}'
  a missing value is a nil map:
    template: '{{ hasKey .missing "a" }} {{ hasKey (.null) "a" }} {{ hasKey nil "a" }}'
    text: 'false false false'
  null is no map:
    template: '{{ hasKey .null "a" }}'
  a missing value is no string:
    template: '{{ upper .missing }}'
  a number is no string:
    template: '{{ .n | upper }}'
  a whole constant fits an int:
    template: '{{ repeat 2.0 "a" }}'
    text: 'aa'
  a fraction does not fit an int:
    template: '{{ repeat 2.5 "a" }}'
  a wrong call fails if reached:
    template: '{{ upper }}'
  a wrong call may go unused:
    template: '{{ if 0 }}{{ upper }}{{ upper 1 }}{{ 1 2 }}{{ end }}ok'
    text: 'ok'
  a pipeline may end with a bar:
    template: '{{ 1 | }}'
    text: '1'
  a constant is no stage:
    template: '{{ 1 | 2 }}'
  an unknown function is refused even if not reached:
    template: '{{ if 0 }}{{ env "HOME" }}{{ end }}'
