package example;

import org.springframework.boot.test.context.SpringBootTest;

@SpringBootTest
class ApplicationTest extends Repeats {}
