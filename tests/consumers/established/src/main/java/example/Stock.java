package example;

import org.apache.ibatis.annotations.Mapper;
import org.apache.ibatis.annotations.Update;

@Mapper
public interface Stock {

    @Update("UPDATE stock SET amount = amount - 1 WHERE sku = #{sku}")
    int takeOne(String sku);
}
