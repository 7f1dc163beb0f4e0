package io.idem.internal.codec;

import com.fasterxml.jackson.annotation.JsonAutoDetect.Visibility;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import java.lang.annotation.Annotation;
import java.lang.reflect.Type;
import java.sql.Timestamp;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.DatabindContext;
import tools.jackson.databind.DefaultTyping;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.MapperFeature;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.SerializationFeature;
import tools.jackson.databind.cfg.DateTimeFeature;
import tools.jackson.databind.cfg.EnumFeature;
import tools.jackson.databind.cfg.MapperConfig;
import tools.jackson.databind.deser.std.FromStringDeserializer;
import tools.jackson.databind.introspect.Annotated;
import tools.jackson.databind.introspect.JacksonAnnotationIntrospector;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.jsontype.PolymorphicTypeValidator;
import tools.jackson.databind.jsontype.impl.DefaultTypeResolverBuilder;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.ser.std.ToStringSerializerBase;

/** Set up to write what {@link Jackson2Codec} does, so that records survive an upgrade of Spring Boot. */
final class Jackson3Codec implements JsonCodec {

    private final ObjectMapper mapper =
            builder().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS).build();
    private final ObjectMapper withClasses;

    Jackson3Codec(NamedClasses classes) {
        withClasses = builder()
                .setDefaultTyping(new Typing(classes))
                .annotationIntrospector(new WithoutPresentation())
                .addModule(new SimpleModule("idem")
                        .addSerializer(Timestamp.class, new TimestampWriter())
                        .addDeserializer(Timestamp.class, new TimestampReader()))
                .disable(SerializationFeature.FAIL_ON_EMPTY_BEANS)
                .build();
    }

    private static JsonMapper.Builder builder() {
        return JsonMapper.builder()
                .findAndAddModules()
                .changeDefaultVisibility(visibility -> visibility
                        .withFieldVisibility(Visibility.ANY)
                        .withGetterVisibility(Visibility.NONE)
                        .withIsGetterVisibility(Visibility.NONE)
                        .withSetterVisibility(Visibility.NONE))
                .enable(MapperFeature.ALLOW_FINAL_FIELDS_AS_MUTATORS)
                .disable(MapperFeature.SORT_PROPERTIES_ALPHABETICALLY)
                .enable(SerializationFeature.FAIL_ON_EMPTY_BEANS)
                .enable(DateTimeFeature.WRITE_DATES_WITH_ZONE_ID)
                .disable(DateTimeFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE)
                .disable(EnumFeature.READ_ENUMS_USING_TO_STRING, EnumFeature.WRITE_ENUMS_USING_TO_STRING)
                .enable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
                .disable(DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES);
    }

    @Override
    public byte[] encode(Object value) {
        return mapper.writeValueAsBytes(value);
    }

    @Override
    public @Nullable Object decode(byte[] bytes, Type type) {
        return mapper.readValue(bytes, mapper.constructType(type));
    }

    @Override
    public @Nullable Object decodePlain(byte[] bytes) {
        return JsonMapper.builder()
                .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
                .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
                .build()
                .readValue(bytes, Object.class);
    }

    @Override
    public byte[] encodeAllFields(Object value) {
        // Only an operator's change needs this mapper, so the start does not pay for it.
        return builder()
                .annotationIntrospector(new WithoutPresentation())
                .build()
                .writeValueAsBytes(value);
    }

    @Override
    public byte[] encodeWithClasses(Object value, Type type) {
        return withClasses.writerFor(withClasses.constructType(type)).writeValueAsBytes(value);
    }

    @Override
    public @Nullable Object decodeWithClasses(byte[] bytes, Type type) {
        return withClasses.readValue(bytes, withClasses.constructType(type));
    }

    @SuppressWarnings("serial")
    private static final class Typing extends DefaultTypeResolverBuilder {

        Typing(NamedClasses classes) {
            super(new Validator(classes), DefaultTyping.NON_FINAL, JsonTypeInfo.As.WRAPPER_ARRAY);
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
        public JsonProperty.@Nullable Access findPropertyAccess(MapperConfig<?> config, Annotated member) {
            return JsonCodec.readable(super.findPropertyAccess(config, member));
        }
    }

    private static final class TimestampWriter extends ToStringSerializerBase {

        TimestampWriter() {
            super(Timestamp.class);
        }

        @Override
        public String valueToString(Object time) {
            return ((Timestamp) time).toInstant().toString();
        }
    }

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
        public Validity validateSubClassName(DatabindContext context, JavaType declared, String name) {
            return classes.allows(declared.getRawClass(), name) ? Validity.ALLOWED : Validity.DENIED;
        }
    }
}
