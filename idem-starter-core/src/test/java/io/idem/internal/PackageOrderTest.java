package io.idem.internal;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongToAnyOf;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaPackage;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.idem.internal.effect.Effect;
import io.idem.internal.effect.EffectFrame;
import io.idem.internal.effect.RecordsInTransaction;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The internal packages have no cycle, so a reader can learn them from the first to the last. */
class PackageOrderTest {

    /** A package may use only those before it. */
    private static final List<String> ORDER = List.of("""
            reflection codec sql key rules config work store table token observation delivery
            transaction effect hold journal step operator engine finish
            reactive lambda watch messaging aop http servlet webflux catalog endpoint
            """.strip().split("\\s+"));

    private static final String INTERNAL = "io.idem.internal";

    private final JavaClasses classes = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages(INTERNAL);

    @Test
    void eachPackageUsesOnlyThoseBeforeIt() {
        assertThat(classes.getPackage(INTERNAL).getSubpackages())
                .extracting(JavaPackage::getRelativeName)
                .containsExactlyInAnyOrderElementsOf(ORDER);

        for (int i = 0; i < ORDER.size() - 1; i++) {
            String[] later = ORDER.stream().skip(i + 1L).map(this::pattern).toArray(String[]::new);
            noClasses()
                    .that()
                    .resideInAPackage(pattern(ORDER.get(i)))
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(later)
                    .check(classes);
        }
    }

    /** A watcher only reports what it sees, so the engine can change without a change to any watcher. */
    @Test
    void watchersSeeOnlyTheirInterfaceOfTheEffectLog() {
        String[] engine = Stream.of("transaction", "effect", "hold", "journal", "step", "operator", "engine")
                .map(this::pattern)
                .toArray(String[]::new);

        noClasses()
                .that()
                .resideInAnyPackage(pattern("watch"), pattern("delivery"))
                .should()
                .dependOnClassesThat(resideInAnyPackage(engine)
                        .and(not(belongToAnyOf(EffectFrame.class, Effect.class, RecordsInTransaction.class))))
                .check(classes);
    }

    private String pattern(String name) {
        return INTERNAL + "." + name + "..";
    }
}
