package io.idem.internal.watch;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.util.StringUtils;

/**
 * What a statement does, read from its text: MyBatis reads through {@code execute}, and {@code INSERT … RETURNING} goes
 * through {@code executeQuery}. Where the text does not tell, it writes.
 *
 * @param writes the tables that it writes; for other work, the function or the statement's first word
 * @param isSingle whether it is one statement, which a database does whole or not at all
 */
record Sql(List<String> writes, boolean isSingle, boolean commits) {

    private static final Pattern COMMENT_OR_TEXT = Pattern.compile(
            "(?s)--[^\\n]*+|(?m:^\\s*+#)[^\\n]*+|/\\*(?!M?!).*?\\*/|'[^']*+'|\\$(\\w*+)\\$.*?\\$\\1\\$");

    private static final String PART = "(?:\"[^\"]++\"|`[^`]++`|\\[[^\\]]++\\]|[\\p{L}\\p{N}_$#]++)";
    private static final String NAME = "(" + PART + "(?:\\s*+\\.\\s*+" + PART + ")*+)";

    /** Not the words in {@code FOR UPDATE}, or in an upsert's second half. Nor MySQL's text function {@code INSERT()}. */
    private static final Pattern WRITE = Pattern.compile(
            "(?<![\\w.\"`])(?:(?:insert|replace|merge|upsert)\\s++(?:(?:ignore|low_priority|into)\\s++)*+|delete\\s++from\\s++|truncate\\s++(?:table\\s++)?"
                    + "|(?<!for |key |do |then |on )update\\s++(?:(?:ignore|low_priority)\\s++)*+|into\\s++(?!@))(?:only\\s++)?(?!values\\b)"
                    + NAME);

    private static final Pattern END = Pattern.compile("end( work| transaction)?( and( no)? chain)?");
    private static final Pattern BLOCK = Pattern.compile("\\bbegin\\b(?!( work| transaction)? ?;)");
    private static final Pattern FIRST_WORD = Pattern.compile("[a-z]++");
    private static final Pattern FUNCTION = Pattern.compile(NAME + "\\s*+\\(");
    private static final Pattern FUNCTION_AS_TABLE = Pattern.compile("\\b(?:from|join)\\s++" + NAME + "\\s*+\\(");
    private static final Pattern ONLY_COLUMN = Pattern.compile("^ ?select " + NAME + " ?\\([^,]*? from ");
    private static final Pattern FROM_TABLE = Pattern.compile("\\bfrom\\b(?!\\s++dual\\b)");

    /** Hibernate's stand-in for a sequence, in a table of any name. */
    private static final Pattern NEXT_ID = Pattern.compile("update \\S+ set next_val ?= ?\\? where next_val ?= ?\\?.*");

    private static final Set<String> QUERIES = Set.of("select", "with", "values", "table", "explain");
    private static final Set<String> PLAIN_WRITES =
            Set.of("insert", "update", "delete", "replace", "merge", "upsert", "truncate");
    private static final Set<String> SESSION_COMMANDS = Set.of(
            "show",
            "describe",
            "desc",
            "set",
            "reset",
            "use",
            "savepoint",
            "release",
            "rollback",
            "lock",
            "unlock",
            "fetch",
            "close",
            "listen");

    /** Words before a bracket that are syntax, and built-in functions that leave nothing that matters. */
    private static final Pattern BUILT_IN = Pattern.compile(
            "select|values|as|in|and|or|not|exists|any|all|case|when|then|else|union|where|with|recursive"
                    + "|row|array|table|lateral|cast|convert|coalesce|nullif|if|ifnull|greatest|least|count|sum|min|max|avg|abs|round|lower|upper|concat|length"
                    + "|n?(var)?char|decimal|numeric|now|sysdate|getdate|extract|curdate|current_(date|time|user|schemas?|database|setting)|utc_(date|time)|(current|utc|unix|clock|statement|transaction)_timestamp"
                    + "|date(diff|add|_(add|sub|format|part|trunc))?|to_(char|date|number|timestamp|jsonb?|regclass)|row_to_json|from_unixtime|year|month|day"
                    + "|distinct|group_concat|array_(agg|to_string|to_json)|(bool|bit)_(and|or)|floor|ceil(ing)?|trim|substr(ing)?|replace|left|right|concat_ws|nvl|hex"
                    + "|nextval|currval|lastval|last_insert_id|scope_identity|identity|found_rows|row_count|version|database|schema|user|connection_id"
                    + "|\\w*uuid\\w*|rand(om)?|md5|sha\\d*|set_config|pg_\\w+|txid_\\w+|sleep|(get|release|is_free|is_used)_lock"
                    + "|unnest|generate_series|system_range|jsonb?_\\w+|openjson|string_\\w+|regexp_\\w+|st_\\w+|\\w*_tsquery");

    static Sql of(String text) {
        String bare = COMMENT_OR_TEXT
                .matcher(text)
                .replaceAll(" ")
                .toLowerCase(Locale.ROOT)
                .replaceAll("\\s++", " ");
        List<String> writes = new ArrayList<>();
        List<String> verbs = new ArrayList<>();
        boolean commits = false;
        for (String statement : StringUtils.tokenizeToStringArray(bare, ";")) {
            String verb = FIRST_WORD
                    .matcher(statement)
                    .results()
                    .findFirst()
                    .map(MatchResult::group)
                    .orElse("statement");
            verbs.add(verb);
            // PostgreSQL's other word for a commit, unless it closes a block.
            boolean ends =
                    END.matcher(statement).matches() && !BLOCK.matcher(bare).find();
            commits |= ends || verb.equals("commit");
            writes.addAll(ends ? List.of() : writesOf(verb, statement));
        }
        boolean single = verbs.size() == 1 && (QUERIES.contains(verbs.get(0)) || PLAIN_WRITES.contains(verbs.get(0)));
        return new Sql(writes.stream().distinct().toList(), single, commits);
    }

    private static List<String> writesOf(String verb, String statement) {
        if (statement.startsWith("set statement ")) {
            // MariaDB's way to run another statement under a setting.
            return of(statement.replaceFirst(".*? for |.*", "")).writes();
        }
        if (SESSION_COMMANDS.contains(verb)
                || statement.matches(
                        "commit.*|begin( work| transaction)?|start transaction.*|do (get|release)_lock ?\\([^(]*")
                || NEXT_ID.matcher(statement).matches()) {
            return List.of();
        }
        List<String> tables = names(WRITE, statement).toList();
        if (QUERIES.contains(verb)) {
            return tables.isEmpty() ? functionsThatAreItsPurpose(statement) : tables;
        }
        if (PLAIN_WRITES.contains(verb) && !tables.isEmpty()) {
            return tables;
        }
        // H2 asks for a sequence's value with CALL.
        return statement.startsWith("call next value for ")
                ? List.of()
                : List.of(unknownFunctions(FUNCTION, statement).findFirst().orElse(verb));
    }

    /** Those of a query or subquery without a table, those in a table's place, and one that is the only column. */
    private static List<String> functionsThatAreItsPurpose(String query) {
        List<String> functions = new ArrayList<>();
        Deque<StringBuilder> brackets = new ArrayDeque<>(List.of(new StringBuilder()));
        for (int i = 0; i < query.length(); i++) {
            char next = query.charAt(i);
            if (next == '(') {
                brackets.push(new StringBuilder());
            } else if (next == ')' && brackets.size() > 1) {
                String inner = brackets.pop().toString().strip();
                boolean isSubquery = inner.startsWith("select ") || inner.startsWith("with ");
                functions.addAll(isSubquery ? functionsOfOneLevel(inner) : List.of());
                // Among arguments, neither names a table or a column.
                brackets.element()
                        .append("("
                                + (isSubquery ? "" : inner.replace("from ", "").replace(',', ' ')) + ")");
            } else {
                brackets.element().append(next);
            }
        }
        String outermost = brackets.getLast().toString();
        functions.addAll(functionsOfOneLevel(outermost));
        unknownFunctions(ONLY_COLUMN, outermost).forEach(functions::add);
        return functions;
    }

    private static List<String> functionsOfOneLevel(String query) {
        return unknownFunctions(FROM_TABLE.matcher(query).find() ? FUNCTION_AS_TABLE : FUNCTION, query)
                .toList();
    }

    private static Stream<String> unknownFunctions(Pattern calls, String statement) {
        return names(calls, statement)
                .filter(name ->
                        !BUILT_IN.matcher(name.replace("pg_catalog.", "")).matches());
    }

    private static Stream<String> names(Pattern pattern, String statement) {
        return pattern.matcher(statement).results().map(match -> plainName(match.group(1)));
    }

    static String plainName(String name) {
        return name.replaceAll("[\"`\\[\\] ]", "").toLowerCase(Locale.ROOT);
    }
}
