<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.idem</groupId>
    <artifactId>idem-parent</artifactId>
    <version>0.3.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>idem-tests-console</artifactId>
  <description>Tests of the operator's endpoint on both web stacks, and of the console in a browser.</description>

  <properties>
    <module.name>io.idem.tests.console</module.name>
    <unpublished>true</unpublished>
    <maven.install.skip>true</maven.install.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.idem</groupId>
      <artifactId>idem-console</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.idem</groupId>
      <artifactId>idem-starter-jdbc</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.idem</groupId>
      <artifactId>idem-starter-r2dbc</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.idem</groupId>
      <artifactId>idem-starter-redis</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.idem</groupId>
      <artifactId>idem-test-servers</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.idem</groupId>
      <artifactId>idem-tests</artifactId>
      <version>${project.version}</version>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-web</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-webflux</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-security</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-test</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.postgresql</groupId>
      <artifactId>r2dbc-postgresql</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.mariadb</groupId>
      <artifactId>r2dbc-mariadb</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.seleniumhq.selenium</groupId>
      <artifactId>selenium-chrome-driver</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <skipIfEmpty>true</skipIfEmpty>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <!-- The same tests on the installed starters under Spring Boot 4. See scripts/job. -->
      <id>boot4</id>
      <activation>
        <property>
          <name>boot4</name>
        </property>
      </activation>
      <build>
        <directory>${project.basedir}/target/boot4</directory>
      </build>
    </profile>
  </profiles>
</project>
