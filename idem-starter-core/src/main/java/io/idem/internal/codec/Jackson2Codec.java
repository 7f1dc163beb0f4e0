package io.idem.internal.codec;

import com.fasterxml.jackson.annotation.JsonAutoDetect.Visibility;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.cfg.MapperConfig;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.jsontype.PolymorphicTypeValidator;
import com.fasterxml.jackson.module.kotlin.KotlinFeature;
import com.fasterxml.jackson.module.kotlin.KotlinModule;
import java.io.IOException;
import java.lang.reflect.Type;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

final class Jackson2Codec implements JsonCodec {

    private final ObjectMapper mapper =
            builder().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS).build();
    private final ObjectMapper withClasses;

    Jackson2Codec(NamedClasses classes) {
        withClasses = builder()
                .activateDefaultTyping(new Validator(classes), ObjectMapper.DefaultTyping.NON_FINAL)
                .disable(SerializationFeature.FAIL_ON_EMPTY_BEANS)
                .build();
    }

    private static JsonMapper.Builder builder() {
        JsonMapper.Builder builder = JsonMapper.builder();
        if (ClassUtils.isPresent(
                "com.fasterxml.jackson.module.kotlin.KotlinModule", Jackson2Codec.class.getClassLoader())) {
            Kotlin.keepObjectsSingle(builder);
        }
        return builder.findAndAddModules()
                .visibility(PropertyAccessor.FIELD, Visibility.ANY)
                .visibility(PropertyAccessor.GETTER, Visibility.NONE)
                .visibility(PropertyAccessor.IS_GETTER, Visibility.NONE)
                .visibility(PropertyAccessor.SETTER, Visibility.NONE)
                .enable(SerializationFeature.WRITE_DATES_WITH_ZONE_ID)
                .disable(
                        SerializationFeature.WRITE_DATES_AS_TIMESTAMPS,
                        SerializationFeature.WRITE_DURATIONS_AS_TIMESTAMPS)
                .disable(DeserializationFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE)
                .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES);
    }

    @Override
    public byte[] encode(Object value) throws IOException {
        return mapper.writeValueAsBytes(value);
    }

    @Override
    public @Nullable Object decode(byte[] bytes, Type type) throws IOException {
        return mapper.readValue(bytes, mapper.constructType(type));
    }

    @Override
    public byte[] encodeWithClasses(Object value, Type type) throws IOException {
        return withClasses.writerFor(withClasses.constructType(type)).writeValueAsBytes(value);
    }

    @Override
    public @Nullable Object decodeWithClasses(byte[] bytes, Type type) throws IOException {
        return withClasses.readValue(bytes, withClasses.constructType(type));
    }

    private static final class Validator extends PolymorphicTypeValidator.Base {

        private static final long serialVersionUID = 1;

        private final transient NamedClasses classes;

        Validator(NamedClasses classes) {
            this.classes = classes;
        }

        @Override
        public Validity validateSubClassName(MapperConfig<?> config, JavaType declared, String name) {
            return classes.allows(declared.getRawClass(), name) ? Validity.ALLOWED : Validity.DENIED;
        }
    }

    /** Apart, so that Kotlin stays optional. */
    private static final class Kotlin {

        static void keepObjectsSingle(JsonMapper.Builder builder) {
            builder.addModule(new KotlinModule.Builder()
                    .enable(KotlinFeature.SingletonSupport)
                    .build());
        }
    }
}
