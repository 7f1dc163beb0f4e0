package example;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.Version;
import java.util.UUID;

@Entity
public class Purchase {

    @Id
    public String id = UUID.randomUUID().toString();

    @Version
    public Integer version;

    public String sku;
}
