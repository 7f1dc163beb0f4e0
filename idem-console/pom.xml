<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.idem</groupId>
    <artifactId>idem-parent</artifactId>
    <version>0.3.0</version>
  </parent>

  <artifactId>idem-console</artifactId>
  <name>idem console</name>
  <description>A page on which an operator finds and repairs open calls.</description>

  <properties>
    <module.name>io.idem.console</module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-actuator</artifactId>
    </dependency>
    <dependency>
      <groupId>io.idem</groupId>
      <artifactId>idem-starter-core</artifactId>
    </dependency>
  </dependencies>
</project>
