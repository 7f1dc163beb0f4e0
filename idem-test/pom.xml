<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.idem</groupId>
    <artifactId>idem-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>idem-test</artifactId>
  <description>The contract that every store of idem's records must pass.</description>

  <properties>
    <module.name>io.idem.test</module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.idem</groupId>
      <artifactId>idem-starter-core</artifactId>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
    </dependency>
    <dependency>
      <groupId>org.assertj</groupId>
      <artifactId>assertj-core</artifactId>
    </dependency>
    <dependency>
      <groupId>org.awaitility</groupId>
      <artifactId>awaitility</artifactId>
    </dependency>
  </dependencies>
</project>
