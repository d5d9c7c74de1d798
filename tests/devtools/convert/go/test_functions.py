"""Each function that is converted gives what Go's gives."""

import re

import pytest

from fn_templating.devtools.convert.go import table
from fn_templating.templates.go.calls import NAMES
from tests.devtools.convert.kit import HEAD, assert_same, convert, go_composition

# An @ stands for $spec. and keeps the lines short.
SAME = r"""
upper @name; lower @name; title "readOnly db-user_x it's"; trim "  a "; trimAll "-" "-a-"; trimall "$" "$5"
trimPrefix "eu-" @region; trimSuffix "-1" @region; replace "-" "_" @region; nospace @name; initials @name
snakecase "FirstName"; kebabcase "FirstName"; camelcase "http_server"; swapcase @name; hello
b64enc @name; b64dec "YQ=="; b32enc @name; b32dec "ME======"; b64enc @name | b64dec
sha1sum @name; sha256sum @name; sha512sum @name; adler32sum @name; encryptAES "k" "v" | decryptAES "k"
regexFind "[0-9]+" @region; regexFind "z" @region; regexFindAll "[a-z]+" @region -1; regexFindAll "[a-z]+" @region 1
regexReplaceAll "(e)u" @region "${1}x"; regexReplaceAllLiteral "eu" @region "$1"; regexQuoteMeta "a.b"
regexMatch "^eu" @region; regexSplit "-" @region -1; regexSplit "-" @region 2; mustRegexMatch "x" @region
base "a/b.c"; dir "a/b.c"; ext "a/b.c"; clean "a//b"; isAbs "/a"; osBase "a/b"; urlquery "a b&c/d"
urlParse "https://u@example.org:8/a?b=c#d"; urlJoin (dict "scheme" "https" "host" "example.org" "path" "/a")
hasPrefix "eu" @region; hasSuffix "eu" @region; contains "west" @region; not (contains "west" @region)
semverCompare ">=1.2" "1.3.0"; (semver "1.2.3-rc.1").Minor; (semver "1.2.3-rc.1").Prerelease
splitList "-" @region; (split "-" @region)._1; (splitn "-" 2 @region)._1; join "," @zones; join "," @ports
join "," @missing; uniq @zones; compact (list "" 0 "a"); reverse @ports; chunk 2 @zones; sortAlpha (list "b" "C" 1)
trunc 4 @name; trunc -2 @name; abbrev 7 @name; abbrev 70 @name; substr 1 4 @name; substr 2 -1 @name
wrap 5 @name; wrapWith 5 "|" @name; repeat 2 @region; plural "one" "many" 2; deepEqual @zones @ports
toStrings @ports; rest @ports; initial @ports; first @ports; last @ports; first @nothing; slice @zones 1
slice @zones 0 2
append @ports 8; push @ports 8; mustAppend @ports 8; prepend @ports 8; concat @ports @zones (list 1); tuple 1 2
without @zones "b"; has "a" @zones; has "a" @missing; len @zones; len @tags; until 3; untilStep 1 9 3; seq 3; seq 0 2 6
keys @tags; keys (dict "b" 1 "a" 2); keys @tags @nested; values @tags; pick @tags "team"; omit @tags "team" "Env"
pluck "team" @tags @nested; hasKey @tags "team"; not (hasKey @tags "x"); get @tags "team"; get @tags "x"
dig "a" "x" 5 @nested; dig "a" "y" 5 @nested; dig "q" "x" 5 @nested; index @nested "a" "x"; index @ports 1
index @tags "x"; dict "a" @missing "b" @size "c"; dict @region 1; deepCopy @nested; current @nested
merge (dict "blank" "" "team" "x") @tags (dict "blank" "z")
merge (deepCopy @nested) (dict "a" (dict "x" 2 "y" 2) "l" (list 2))
mergeOverwrite (deepCopy @nested) (dict "a" (dict "x" 0)); merge (dict) @missing @tags; mustMerge (dict) @tags
set (dict "a" 1) "b" 2; unset (dict "a" 1) "a"
default "x" @blank; default 5 @zero; default true @disabled; default "x" @missing; default list @missing
default "" @zero; default dict @missing; default (list 1) @nothing; get @tags "blank" | default "x"
empty @blank; empty @missing; not (empty @zones); coalesce @blank @missing @size; coalesce @blank @zero
all @size @name; all @size @blank; any @blank @size; ternary "a" "b" @enabled; ternary 1 2 (gt @size 5)
and @size @name; and @zero @name; or @blank @size; or @missing @blank; not @missing; or (and @zero 1) 2
and (or @zero 1) 2
eq @size 3; eq @region "a" "eu-west-1"; ne @region "a"; eq @missing nil; ne @size nil; eq (get @tags "x") ""
eq (default "a" @blank) "a"; eq (default "a" @blank) ""; lt @size 4; le @size 3; gt 0 @size; ge @ratio 1.0
kindIs "map" @tags; kindIs "slice" @zones; kindIs "slice" @name; kindIs "string" @name; kindIs "invalid" @missing
kindIs "bool" @enabled; typeIs "string" @size; typeIsLike "float64" @ratio
int "42"; int @ratio; int @missing; int64 @size; atoi "12"; atoi "x"; float64 "1.5"; toDecimal "0777"; toString @size
add 1 @size 2; add @missing 1; add1 @size; sub 1 (sub @size 1); mul 2 (add @size 1); div 7 2; div -7 2; mod 7 @size
max 1 @size; biggest 1 2; min 9 @size; maxf 1 @ratio; minf 1 @ratio; floor @ratio; ceil @ratio; round 1.256 2
addf 1 @ratio; add1f @ratio; subf 1 @ratio; mulf 2 @ratio; divf 3 2
print @region "-" @size; print 1 2; println @region 1; cat @region @size; cat "a" @missing "b"
printf "%s-%d%%" @region @size; printf "%03d|%-5s|%.2f" @size "a" @ratio; printf "%q" @name
printf "%v/%t" @size @enabled
printf "%x" 255; quote @name; quote @size; quote @missing; squote @name; indent 2 "a\nb"; nindent 2 "a\nb"
toJson @nested; toRawJson @tags; toPrettyJson @nested; toJson @missing; fromJson "{\"a\":[1]}"; fromYaml "a: [1]"
toYaml @nested | fromYaml; "tab\t \"quote\" it's \\ é 😀 {{ }} %}"
toDate "2006-01-02" "2024-05-01" | date "Jan 2"; toDate "2006-01-02" "2024-05-01" | dateModify "36h" | htmlDate
dateInZone "15:04" (toDate "2006-01-02" "2024-05-01") "Asia/Tokyo"; toDate "2006-01-02" "2024-05-01" | unixEpoch
htmlDateInZone (toDate "2006-01-02" "2024-05-01") "UTC"; duration "95"; now | date "2006" | len
randAlphaNum 5 | len; randAlpha 5 | len; randNumeric 5 | len; randAscii 5 | len; randBytes 3 | len; randInt 4 5
shuffle "aa"; uuidv4 | len; bcrypt "a" | len; htpasswd "u" "p" | len; randomChoice "a" "a"
(getCompositeResource .).metadata.name; (getComposedResource . "db").status.id; len (getComposedResource . "x")
(getComposedConnectionDetails . "db").password; (getCredentialData . "db").password | toString
(getResourceCondition "Ready" (getComposedResource . "db")).Status
(getResourceCondition "Ready" .observed.resources.db).Reason
eq (kindOf @tags) "map"; ne (kindOf @missing) "invalid"; eq (typeOf @region) "bool" "string"; kindIs "int" @size
eq (toString @missing) "<nil>"; ne (printf "%v" @region) "<nil>"; printf "%[2]s-%[1]s-%s" @region "x"
keys @tags | sortAlpha
getExtraResources . "x" | len; getExtraResourcesFromContext . "x" | len
"""
EXPRESSIONS = [
    one.replace("@", "$spec.").replace("u$spec.ex", "u@ex") for one in re.split(r"; |\n", SAME.strip())
]
REFUSED = """abbrevboth ago buildCustomCert call derivePassword durationRound genCA genCAWithKey genPrivateKey
genSelfSignedCert genSelfSignedCertWithKey genSignedCert genSignedCertWithKey html js untitle""".split()


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_a_function_gives_the_same_value(expression):
    assert_same(f'{HEAD}  value: {{{{ dict "is" ({expression}) | toJson }}}}\n')


@pytest.mark.parametrize("name", REFUSED)
def test_a_function_with_no_spelling_is_refused_by_name(name):
    (remark,) = convert(go_composition(f"a: {{{{ {name} 1 }}}}")).remarks
    assert remark.is_refusal
    assert name in remark.message


def test_every_function_is_compared_or_refused():
    compared = {table.usual_name(word) for word in re.findall(r"\w+", SAME) if word in NAMES}
    tested_as_statements = {"fail", "include", "setResourceNameAnnotation"}
    assert set(map(table.usual_name, NAMES)) - compared - tested_as_statements == set(REFUSED)
