<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.idem</groupId>
    <artifactId>idem-parent</artifactId>
    <version>0.3.0</version>
  </parent>

  <artifactId>idem-bom</artifactId>
  <packaging>pom</packaging>
  <name>idem BOM</name>
  <description>The versions of idem's artifacts, and of nothing else.</description>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>io.idem</groupId>
        <artifactId>idem-starter-core</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.idem</groupId>
        <artifactId>idem-starter-jdbc</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.idem</groupId>
        <artifactId>idem-starter-r2dbc</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.idem</groupId>
        <artifactId>idem-starter-redis</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.idem</groupId>
        <artifactId>idem-console</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.idem</groupId>
        <artifactId>idem-client</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.idem</groupId>
        <artifactId>idem-test</artifactId>
        <version>${project.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <plugins>
      <plugin>
        <!-- Without its parent, whose versions of Spring Boot would replace the application's. -->
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>flatten-maven-plugin</artifactId>
        <executions>
          <execution>
            <id>flatten</id>
            <phase>process-resources</phase>
            <goals>
              <goal>flatten</goal>
            </goals>
            <configuration>
              <flattenMode>ossrh</flattenMode>
              <pomElements>
                <dependencyManagement>interpolate</dependencyManagement>
              </pomElements>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
