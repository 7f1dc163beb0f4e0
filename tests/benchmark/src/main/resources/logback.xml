<configuration>
  <appender name="errors" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder><pattern>%level %logger{20} %msg%n</pattern></encoder>
  </appender>
  <root level="ERROR"><appender-ref ref="errors"/></root>
</configuration>
