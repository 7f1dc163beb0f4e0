package io.idem.tests.docs;

import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;

/** The docs say what the code does. */
class DocsTest {

    private static final Path ROOT = Path.of("../..").toAbsolutePath().normalize();
    private static final Pattern RECIPE = Pattern.compile("(?s)<!-- code: (\\S+) -->\\s*```\\w*\\n(.*?)```");
    private static final Pattern MARKED =
            Pattern.compile("(?s)(?://|#|--) docs:(?!end)(\\S+)(?: -->)?\\n(.*?)(?://|#|<!--|--) docs:end");
    private static final Pattern LINK = Pattern.compile("]\\((?!https?:)([^)#\\s]*)(?:#([^)\\s]+))?\\)");

    @Test
    void everyRecipeIsCodeThatTheTestsRun() throws IOException {
        Map<String, String> code = new HashMap<>();
        for (Path source : files(".java", ".yml", ".yaml", ".properties", ".sql", ".html")) {
            MARKED.matcher(read(source)).results().forEach(marked -> code.put(marked.group(1), marked.group(2)));
        }
        List<MatchResult> recipes = files(".md").stream()
                .flatMap(page -> RECIPE.matcher(read(page)).results())
                .toList();

        assertThat(recipes)
                .isNotEmpty()
                .allSatisfy(recipe -> assertThat(code.get(recipe.group(1)))
                        .as(recipe.group(1))
                        .isEqualToIgnoringWhitespace(recipe.group(2)));
    }

    @Test
    void everyLinkLeadsToAFileAndItsHeading() throws IOException {
        record Link(Path page, Path target, String heading) {}
        List<Link> links = files(".md").stream()
                .flatMap(page -> LINK.matcher(read(page))
                        .results()
                        .map(link -> new Link(
                                page,
                                link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1)),
                                link.group(2))))
                .toList();

        assertThat(links)
                .isNotEmpty()
                .allSatisfy(link -> assertThat(link.target()).exists());
        assertThat(links)
                .filteredOn(link -> link.heading() != null)
                .isNotEmpty()
                .allSatisfy(link -> assertThat(anchorsOf(link.target())).contains(link.heading()));
    }

    private static List<String> anchorsOf(Path page) {
        return read(page)
                .lines()
                .filter(line -> line.matches("#+ .*"))
                .map(heading -> heading.toLowerCase(Locale.ROOT)
                        .replaceAll("[^a-z0-9 -]", "")
                        .strip()
                        .replace(' ', '-'))
                .toList();
    }

    @Test
    void everySettingHasADescriptionForTheIdeAndALineInTheReference() throws IOException {
        List<Map<String, Object>> settings = new ArrayList<>();
        for (Resource metadata : new PathMatchingResourcePatternResolver()
                .getResources("classpath*:META-INF/spring-configuration-metadata.json")) {
            settings.addAll(JsonPath.read(
                    metadata.getContentAsString(StandardCharsets.UTF_8), "$.properties[?(@.name =~ /idem\\..*/)]"));
        }
        String reference = read(ROOT.resolve("docs/reference/settings.md"));

        assertThat(settings).hasSizeGreaterThan(20).allSatisfy(setting -> {
            assertThat(setting).containsKey("description");
            assertThat(reference).contains("`" + setting.get("name"));
        });
    }

    @Test
    void theFirstPageShowsTheTableAsIdemCreatesIt() {
        assertThat(read(ROOT.resolve("docs/guide/getting-started.md")))
                .contains(
                        read(ROOT.resolve("idem-starter-jdbc/src/main/resources/io/idem/jdbc/schema-postgresql.sql")));
    }

    private static List<Path> files(String... endings) throws IOException {
        try (Stream<Path> all = Files.walk(ROOT)) {
            return all.filter(file -> Stream.of(endings).anyMatch(file.toString()::endsWith))
                    .filter(file -> !ROOT.relativize(file).toString().contains("target"))
                    .toList();
        }
    }

    private static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
