package io.idem.internal.watch;

import com.mongodb.MongoClientSettings;
import io.idem.internal.effect.EffectFrame;
import java.util.stream.Stream;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Gives each {@code MongoClient} that Spring Boot configures a {@link MongoWatch}. As a post-processor, it is made before them. */
public final class MongoClients implements BeanPostProcessor {

    /** Spring Boot 3's and 4's. */
    private static final String[] CUSTOMIZERS = {
        "org.springframework.boot.autoconfigure.mongo.MongoClientSettingsBuilderCustomizer",
        "org.springframework.boot.mongodb.autoconfigure.MongoClientSettingsBuilderCustomizer"
    };

    private static final boolean REACTIVE = Proxies.isPresent(MongoContexts.REACTIVE_PROVIDER);

    public MongoClients(EffectFrame.Source calls, Harmless harmless, ConfigurableListableBeanFactory beans) {
        Stream.of(CUSTOMIZERS)
                .filter(Proxies::isPresent)
                .findFirst()
                .ifPresent(customizer ->
                        beans.registerSingleton("idemMongoCustomizer", Proxies.implement(customizer, arguments -> {
                            MongoClientSettings.Builder settings = (MongoClientSettings.Builder) arguments[0];
                            settings.addCommandListener(new MongoWatch(new ThreadsFrame(calls, beans), harmless));
                            if (REACTIVE) {
                                MongoContexts.install(settings, beans);
                            }
                        })));
    }
}
