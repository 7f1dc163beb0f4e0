package io.idem.testservers;

import java.io.File;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Stream;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;

/** Headless Chromium. Both programs come from the PATH, so that Selenium downloads nothing. */
public final class Chromium {

    private Chromium() {}

    public static ChromeDriver start(String... moreFlags) {
        ChromeOptions options = new ChromeOptions()
                .setBinary(onPath("chromium"))
                .addArguments(
                        "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-dev-shm-usage")
                .addArguments("--disable-background-networking", "--disable-component-update", "--disable-sync")
                .addArguments(moreFlags);
        options.setExperimentalOption(
                "prefs", Map.of("credentials_enable_service", false, "profile.password_manager_leak_detection", false));
        if (System.getProperty("user.name").equals("root")) {
            options.addArguments("--no-sandbox");
        }
        ChromeDriver driver = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(onPath("chromedriver"))
                        .build(),
                options);
        driver.manage().timeouts().implicitlyWait(Duration.ofSeconds(30)).scriptTimeout(Duration.ofSeconds(90));
        return driver;
    }

    /** The first of these programs that is there. */
    public static File onPath(String... names) {
        return Stream.of(names)
                .flatMap(name -> Stream.of(System.getenv("PATH").split(File.pathSeparator, -1))
                        .map(folder -> new File(folder, name)))
                .filter(File::canExecute)
                .findFirst()
                .orElseThrow(() -> new IllegalStateException("The tests need " + names[0]
                        + ". Run: sudo apt-get install -y chromium chromium-driver firefox-esr"));
    }
}
