package io.idem.internal.codec;

import com.fasterxml.jackson.annotation.JsonAutoDetect.Visibility;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.cfg.MapperConfig;
import com.fasterxml.jackson.databind.deser.std.FromStringDeserializer;
import com.fasterxml.jackson.databind.introspect.Annotated;
import com.fasterxml.jackson.databind.introspect.JacksonAnnotationIntrospector;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.jsontype.PolymorphicTypeValidator;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.ser.std.ToStringSerializerBase;
import com.fasterxml.jackson.module.kotlin.KotlinFeature;
import com.fasterxml.jackson.module.kotlin.KotlinModule;
import java.io.IOException;
import java.lang.annotation.Annotation;
import java.lang.reflect.Type;
import java.sql.Timestamp;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

final class Jackson2Codec implements JsonCodec {

    private final ObjectMapper mapper = builder(new JacksonAnnotationIntrospector())
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .build();
    private final ObjectMapper withClasses;

    Jackson2Codec(NamedClasses classes) {
        withClasses = builder(new WithoutPresentation())
                .setDefaultTyping(
                        new Typing(classes).init(JsonTypeInfo.Id.CLASS, null).inclusion(JsonTypeInfo.As.WRAPPER_ARRAY))
                .disable(SerializationFeature.FAIL_ON_EMPTY_BEANS)
                .addModule(new SimpleModule("idem")
                        .addSerializer(Timestamp.class, new TimestampWriter())
                        .addDeserializer(Timestamp.class, new TimestampReader()))
                .build();
    }

    private static JsonMapper.Builder builder(JacksonAnnotationIntrospector annotations) {
        JsonMapper.Builder builder = JsonMapper.builder().annotationIntrospector(annotations);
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
    public @Nullable Object decodePlain(byte[] bytes) throws IOException {
        return JsonMapper.builder()
                .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
                .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
                .build()
                .readValue(bytes, Object.class);
    }

    @Override
    public byte[] encodeAllFields(Object value) throws IOException {
        // Only an operator's change needs this mapper, so the start does not pay for it.
        return builder(new WithoutPresentation()).build().writeValueAsBytes(value);
    }

    @Override
    public byte[] encodeWithClasses(Object value, Type type) throws IOException {
        return withClasses.writerFor(withClasses.constructType(type)).writeValueAsBytes(value);
    }

    @Override
    public @Nullable Object decodeWithClasses(byte[] bytes, Type type) throws IOException {
        return withClasses.readValue(bytes, withClasses.constructType(type));
    }

    /** A place that is declared as a list or a map needs no class, and its own, such as Hibernate's, could not be made. */
    @SuppressWarnings("serial")
    private static final class Typing extends ObjectMapper.DefaultTypeResolverBuilder {

        Typing(NamedClasses classes) {
            super(ObjectMapper.DefaultTyping.NON_FINAL, new Validator(classes));
        }

        @Override
        public boolean useForType(JavaType declared) {
            return !declared.isContainerType() && super.useForType(declared);
        }
    }

    @SuppressWarnings("serial")
    private static final class WithoutPresentation extends JacksonAnnotationIntrospector {

        @Override
        protected <A extends Annotation> @Nullable A _findAnnotation(Annotated member, Class<A> type) {
            return JsonCodec.PRESENTATION.contains(type) ? null : super._findAnnotation(member, type);
        }

        @Override
        public JsonProperty.@Nullable Access findPropertyAccess(Annotated member) {
            return JsonCodec.readable(super.findPropertyAccess(member));
        }
    }

    /** Jackson's own drops what is finer than a millisecond. */
    @SuppressWarnings("serial")
    private static final class TimestampWriter extends ToStringSerializerBase {

        TimestampWriter() {
            super(Timestamp.class);
        }

        @Override
        public String valueToString(Object time) {
            return ((Timestamp) time).toInstant().toString();
        }
    }

    @SuppressWarnings("serial")
    private static final class TimestampReader extends FromStringDeserializer<Timestamp> {

        TimestampReader() {
            super(Timestamp.class);
        }

        @Override
        protected Timestamp _deserialize(String time, DeserializationContext context) {
            return Timestamp.from(Instant.parse(time));
        }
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
