// Functions whose short names are the same.
#include "spin.h"

namespace shop
{
template <typename Item> struct Basket {
    KEPT void weigh(const Item &)
    {
        SPIN();
    }
};
} // namespace shop

int main()
{
    shop::Basket<int>().weigh(1);
    shop::Basket<double>().weigh(1.0);
    STAY();
}
